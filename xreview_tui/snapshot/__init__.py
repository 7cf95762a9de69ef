"""Choosing, digesting, copying and comparing the files of a project."""
