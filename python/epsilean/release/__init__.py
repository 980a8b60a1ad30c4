"""From a user's request to a charged, receipted and saved release."""
