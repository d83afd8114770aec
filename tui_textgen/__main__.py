from tui_textgen.cli.main import main

main()
