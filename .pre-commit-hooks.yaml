- id: git-pamyo
  name: git pamyo
  description: Stops a commit that removes or alters a line with a recorded reason.
  entry: git pamyo --diff --staged --check
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
