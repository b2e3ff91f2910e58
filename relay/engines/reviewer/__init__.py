"""A second agent checks finished work against its task.

submission.py    which work is to be read
neutral_copy.py  the commit that the reviewer gets, which says nothing in the author's name
prompt.py        what the reviewer is told
answer.py        reads the file in which it answers
checking.py      which of its findings count
own_tests.py     runs the tests that it wrote
rounds.py        the first look, the look at a repair, and the verdict
recording.py     stores the verdict, and writes it into the log
finding_words.py puts a finding into words
on_demand.py     `relay review T --reviewer AGENT`

`run/review_step.py` acts on the verdict.
"""
