"""What the commands and the ServerApp print."""
