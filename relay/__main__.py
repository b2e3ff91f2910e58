"""The `relay` command."""


def main() -> None:
    from relay.cli import run

    run()


if __name__ == "__main__":
    main()
