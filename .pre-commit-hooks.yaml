- id: mco-review
  name: MCO review
  description: Reviews the staged change. A critical finding, or a review that could not run, stops the commit.
  entry: mco review --staged
  language: python
  pass_filenames: false
  always_run: true
  verbose: true # findings below critical pass, and should still be seen
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
