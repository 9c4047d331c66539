"""Where the countermand command begins."""

import gc


def start() -> None:
    # What is imported lasts as long as the process, so collecting among it is wasted, at exit too.
    gc.disable()
    from countermand.adapters.cli.main import main

    gc.freeze()
    gc.enable()
    main()
