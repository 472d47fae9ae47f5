/* Decoding PostgreSQL's log without a server: positions, and damaged messages. */
#include "drivers/postgresql/mr-postgresql-changes.h"

#define MESSAGE(text)                                                                              \
  {                                                                                                \
    text, sizeof (text) - 1                                                                        \
  }
#define LSN(low) "\0\0\0\0\0\0\0" low
#define TIME "\0\0\0\0\0\0\0\x09"
#define LEAF "\0\0\0\x07"
#define INT4 "\0\0\0\x17\xff\xff\xff\xff"
#define TEXT "\0\0\0\x19\xff\xff\xff\xff"

/* Transaction 700, whose commit lies from 0/40 to 0/50. */
static const struct
{
  const char *bytes;
  gsize length;
} messages[] = {
  MESSAGE ("B" LSN ("\x40") TIME "\0\0\x02\xbc"),
  MESSAGE ("O" LSN ("\0") "elsewhere\0"),
  MESSAGE ("M\1" LSN ("\x30") "other\0\0\0\0\1x"),
  MESSAGE ("Y" LEAF "public\0mood\0"),
  MESSAGE ("R" LEAF "public\0t\0d\0\2\0note\0" TEXT "\1id\0" INT4),
  MESSAGE ("I" LEAF "N\0\2t\0\0\0\2hit\0\0\0\0011"),
  MESSAGE ("U" LEAF "K\0\2nt\0\0\0\0011N\0\2ut\0\0\0\0012"),
  MESSAGE ("D" LEAF "K\0\2nt\0\0\0\0012"),
  MESSAGE ("T\0\0\0\1\0" LEAF),
  MESSAGE ("C\0" LSN ("\x40") LSN ("\x50") TIME),
};

typedef struct
{
  MrLogSink sink;
  GString *seen;
} Recorder;

static gboolean
record_change (MrLogSink *sink, guint table, const MrValue *old_row, const MrValue *new_row,
               GError **error)
{
  GString *seen = ((Recorder *) sink)->seen;

  if (old_row != NULL)
    g_string_append_printf (seen, "-%d", (int) old_row[0].integer);
  if (new_row != NULL)
    g_string_append_printf (seen, "+%d:", (int) new_row[0].integer);
  if (new_row != NULL && new_row[1].kind == MR_KIND_TEXT)
    mr_value_append (&new_row[1], seen);
  g_string_append (seen, new_row != NULL && new_row[1].kind == MR_LOG_UNCHANGED ? "same " : " ");
  return TRUE;
}

static gboolean
record_truncation (MrLogSink *sink, guint table, GError **error)
{
  g_string_append (((Recorder *) sink)->seen, "emptied ");
  return TRUE;
}

/* Returns: what the messages come to from @position, then the new one, or else "gap" or "damaged".
 * With @dice, one message is damaged. */
static char *
replay (const char *position, gboolean unproven, GRand *dice)
{
  g_autoptr (MrDatastore) datastore = mr_datastore_new ("shop", "t");
  MrLogTable table = { datastore, datastore->columns, 1 };
  MrLogRequest request = { .tables = &table, .n_tables = 1 };
  Recorder recorder = { { record_change, record_truncation }, g_string_new (NULL) };
  gsize victim =
      dice != NULL ? (gsize) g_rand_int_range (dice, 0, G_N_ELEMENTS (messages)) : G_MAXSIZE;
  g_autoptr (GError) error = NULL;
  g_autofree char *reached = NULL;
  MrPostgresqlChanges *changes;
  gboolean left;

  mr_datastore_add_column (datastore, "id", mr_type_of (MR_KIND_INTEGER));
  mr_datastore_add_column (datastore, "note", mr_type_of (MR_KIND_TEXT));
  changes = mr_postgresql_changes_new (&request, "shop");
  g_hash_table_insert (changes->leaves, GUINT_TO_POINTER (7), NULL);
  g_assert_true (mr_postgresql_position_parse (&changes->position, position));
  changes->unproven = unproven;
  changes->quiet = unproven ? 0 : changes->position.lsn;
  for (gsize i = 0; i < G_N_ELEMENTS (messages) && error == NULL; i++)
    {
      gsize length = messages[i].length;
      g_autofree char *bytes = NULL;

      if (i == victim && g_rand_boolean (dice))
        length = (gsize) g_rand_int_range (dice, 1, (gint32) length);
      bytes = g_memdup2 (messages[i].bytes, length);
      if (i == victim)
        bytes[g_rand_int_range (dice, 0, (gint32) length)] =
            g_rand_boolean (dice) ? "btnuKON"[g_rand_int_range (dice, 0, 7)]
                                  : (char) g_rand_int (dice);
      mr_postgresql_changes_take (changes, bytes, length, &recorder.sink, &left, &error);
    }
  g_assert_true (error == NULL || error->code == MR_ERROR_GAP || error->code == MR_ERROR_DAMAGED);
  reached = mr_postgresql_position_to_string (&changes->position);
  g_string_append (recorder.seen, error == NULL                 ? reached
                                  : error->code == MR_ERROR_GAP ? "gap"
                                                                : "damaged");
  mr_postgresql_changes_free (changes);
  return g_string_free (recorder.seen, FALSE);
}

#define ALL "+1:hi -1+2:same -2 emptied 0/50 9 s"

static void
test_positions (void)
{
  static const struct
  {
    const char *from;
    gboolean unproven;
    const char *outcome;
  } cases[] = {
    { "0/40 1 s", FALSE, ALL },
    { "0/50 9 s", FALSE, "0/50 9 s" },
    /* A first load saw it, also after the numbers have wrapped around; or it did not. */
    { "0/10 1 s 0/50 690:701:", FALSE, "0/10 1 s 0/50 690:701:" },
    { "0/10 1 s 0/50 1:4294968000:4294967995", FALSE, "0/10 1 s 0/50 1:4294968000:4294967995" },
    { "0/10 1 s 0/50 690:705:690,700", FALSE, ALL },
    { "0/10 1 s 0/50 690:700:", FALSE, ALL },
    /* The target is ahead of the source's record: by this commit, or by one of another life. */
    { "0/50 9 s", TRUE, "0/50 9 s" },
    { "0/50 8 s", TRUE, "gap" },
    { "0/48 9 s", TRUE, "gap" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *outcome = replay (cases[i].from, cases[i].unproven, NULL);

      g_assert_cmpstr (outcome, ==, cases[i].outcome);
    }
}

static void
test_cut_short (void)
{
  g_autoptr (MrPgoutputMessage) message = mr_pgoutput_message_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (messages); i++)
    for (gsize length = 0; length <= messages[i].length + 1; length++)
      g_assert_cmpint (mr_pgoutput_parse (message, messages[i].bytes, length, NULL), ==,
                       length == messages[i].length);
}

static void
test_damage (void)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (5);
  guint n_refused = 0;

  for (int i = 0; i < 5000; i++)
    {
      g_autofree char *outcome = replay ("0/10 1 s", FALSE, dice);

      n_refused += g_str_has_suffix (outcome, "damaged");
    }
  g_assert_cmpuint (n_refused, >, 2500);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/pgoutput/positions", test_positions);
  g_test_add_func ("/pgoutput/cut-short", test_cut_short);
  g_test_add_func ("/pgoutput/damage", test_damage);
  return g_test_run ();
}
