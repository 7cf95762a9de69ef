"""Reviews as Markdown, JSON and SARIF, and the verdict file that CI reads.

These leave the machine, so text is redacted on the way. A verdict file is voided before its gate
begins, so that no failure leaves an older PASS behind.
"""
