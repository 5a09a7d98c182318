"""Model endpoints: an agent made of an OpenAI-compatible API and a loop of tools."""
