- id: relay-verify
  name: relay verify
  description: Check the relay protocol's rules.
  entry: relay verify --fast
  language: python
  pass_filenames: false
  always_run: true
