"""The entry point of the `recommender` command."""

import gc


def run() -> None:
    # Collecting garbage while importing, and again on the way out, is a third of a lookup's time.
    gc.disable()
    from recommender.cli.main import main

    gc.freeze()
    gc.enable()
    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
