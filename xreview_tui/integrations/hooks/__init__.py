"""What runs when an agent wants to stop, or git wants to commit or push.

A hook asks whether the task could complete, and answers in its caller's protocol.
"""
