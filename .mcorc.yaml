providers: [claude, codex, gemini, ruff, bandit]
pull_request:
  ignore_paths:
    - fixtures/** # faulty on purpose
    - requirements/**
    - action/uv.txt
  fail_on: high
  max_cost_usd: 10
  instructions:
    - paths: [app/mco/report/**, app/mco/pull_request/**, app/mco/service/**, app/mco/action/**]
      text: >-
        A pull request's code, title and comments, and whatever a model says about them, are hostile. Check that such
        text stays text in every comment, page, log line, query and command.
    - paths: [app/mco/github/**, app/mco/pull_request/**]
      text: Every write to GitHub must be safe to repeat, since a 5xx or a timeout may hide a success.
    - paths: [app/mco/process/**, app/mco/providers/**]
      text: A provider must never see the GitHub token or another provider's key, nor outlive its review.
    - paths: tests/**
      text: A test asserts what a user would see, waits on conditions rather than on time, and never skips.
