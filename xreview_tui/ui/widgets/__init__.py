"""Widgets that draw what they are given, and read no file, clock or process."""
