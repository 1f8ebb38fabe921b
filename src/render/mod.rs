//! Reports as terminal text, JSON and Markdown.
