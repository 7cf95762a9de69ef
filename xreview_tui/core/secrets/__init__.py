"""Finding secrets in text. `core/masking.py` and `core/redaction.py` replace what is found here.

Three kinds of evidence make a secret: a private key's markers (`keys.py`), an issuer's format
(`tokens.py`), and a literal that stands where a password belongs (`passwords.py`), if it is no
placeholder, name or prose (`values.py`). `search.py` runs them all, behind one compiled filter.

Everything works on bytes, since every pattern is ASCII and a file may be in any encoding.
"""

MARKER = "*masked:"  # how a mask in a file begins
REDACTED = "[redacted]"  # a mask in any other text
