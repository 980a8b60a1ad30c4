"""The page that explains a release to its readers. It is made from released values only."""
