"""`relay plan`: an agent turns a paragraph, or SPEC.md, into criteria and small ordered tasks.

prompt.py    what there is to plan, and what the planner is told
proposal.py  what it added in its throwaway checkout
keeping.py   writes that into the project, and commits it
plan.py      the whole step
"""
