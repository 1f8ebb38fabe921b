//! Clients for Ollama and OpenAI-compatible servers. They accept only redacted text.
