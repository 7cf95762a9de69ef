from xreview_tui.cli.entry import main

main()
