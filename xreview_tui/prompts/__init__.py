"""What the reviewer is told, and the shape of its answer.

Whatever comes from the project or its author is quoted as material, never given as an instruction.
Each receipt names the prompt's version, so a change of wording raises it.
"""
