"""The GitHub App: webhook, jobs and pages."""
