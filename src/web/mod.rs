//! The console, the recorded site and the public room.
