"""Readers. Each must read every record on its own, whatever the others hold."""
