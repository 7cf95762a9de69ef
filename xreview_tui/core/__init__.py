"""Records and rules. Nothing here touches a file, a process or a clock."""
