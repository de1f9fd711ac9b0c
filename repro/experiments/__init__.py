"""Protocols, metrics, stored raw results, tables and plots."""
