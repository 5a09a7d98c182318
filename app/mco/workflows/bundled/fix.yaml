description: The fixer, kept out of CI and MCO's settings. It has no checks; define your own `fix` to add them.
steps:
  - id: fix
    role: fixer
    task: "{task}"
    allow_changes: ["*", "!/.github/**", "!/.mco/**", "!/.mcorc.*"]
