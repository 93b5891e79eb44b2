"""HTTP clients for webhooks and for each push provider."""
