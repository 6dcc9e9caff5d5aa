"""Signals from sound files, tables and folders."""
