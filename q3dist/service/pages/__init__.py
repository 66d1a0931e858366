"""The web pages: their forms, and the answers that only they ask for."""
