"""Choosing, digesting, copying and comparing the files of a project.

A survey lists the content and gives it a digest. A selection says what of it a reviewer may see,
and a copy puts that in a folder. A copy is checked against the survey, so a verdict is always on
the content that its digest names.
"""
