"""Life stories. MILLRACE_TEST_ROUNDS tells more of them, and then on the servers too."""

import os

from harness import Case, main
from servers import MariaDB, Postgres
from stories import Story

ROUNDS = int(os.environ.get("MILLRACE_TEST_ROUNDS", 0))


class Stories(Case):
    def tell(self, seeds, source=None, target=None):
        for seed in seeds:
            folder = self.folder / str(seed)
            folder.mkdir()
            story = Story(folder, seed, source and source.shared(), target and target.shared())
            story.tell(range(40))
            self.assertGreater(story.checked, 0)

    def test_between_files(self):
        self.tell(range(1, 4 + ROUNDS))

    def test_on_servers(self):
        if not ROUNDS:
            self.skipTest("set MILLRACE_TEST_ROUNDS")
        for number, pair in enumerate([(Postgres, Postgres), (MariaDB, MariaDB), (Postgres, None), (MariaDB, None)]):
            self.tell(range(1000 + number, 1000 + ROUNDS, 4), *pair)


if __name__ == "__main__":
    main()
