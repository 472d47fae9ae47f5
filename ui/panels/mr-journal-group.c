#include "panels/mr-journal-group.h"

#include "base/mr-duration.h"
#include "common/mr-format.h"

struct _MrJournalGroup
{
  AdwPreferencesGroup parent_instance;

  GtkWidget *limit, *remove;
  GPtrArray *rows; /* AdwActionRow */
};

G_DEFINE_FINAL_TYPE (MrJournalGroup, mr_journal_group, ADW_TYPE_PREFERENCES_GROUP)

static GtkWidget *
button_new (const char *label)
{
  return g_object_new (GTK_TYPE_BUTTON, "label", label, "valign", GTK_ALIGN_CENTER, "has-frame",
                       FALSE, NULL);
}

static void
aim_button (GtkWidget *button, const MrJournal *journal, const MrSubscriber *subscriber)
{
  gtk_actionable_set_action_target (GTK_ACTIONABLE (button), "(ssssb)", journal->connection,
                                    journal->table, subscriber != NULL ? subscriber->id : "",
                                    subscriber != NULL ? subscriber->label : "", journal->is_log);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), "journals.stop");
  /* Events cannot be read a second time, so only their retention removes them. Messages leave only
   * by being published. */
  gtk_widget_set_visible (button,
                          !journal->is_queue && !journal->is_outbox && !journal->is_unrecorded);
}

static char *
describe_subscriber (const MrJournal *journal, const MrSubscriber *subscriber)
{
  g_autofree char *backlog = journal->is_log ? g_format_size ((guint64) subscriber->backlog)
                                             : mr_count_describe (subscriber->backlog);
  g_autofree char *lag = mr_duration_describe (subscriber->lag);
  g_autofree char *seen = mr_moment_describe (subscriber->seen);

  if (journal->is_outbox)
    return subscriber->backlog == 0 ? g_strdup (_ ("Nothing waits for the broker"))
           : subscriber->backlog < journal->bound
               ? g_strdup_printf (_ ("The oldest has waited %s for the broker"), lag)
               : g_strdup_printf (_ ("Full, so no cycle starts · the oldest has waited %s"), lag);
  if (journal->is_queue)
    return subscriber->backlog == 0 ? g_strdup (_ ("Has loaded all that are kept"))
                                    : g_strdup_printf (_ ("Backlog %s · lag %s"), backlog, lag);
  if (journal->is_unrecorded)
    return subscriber->dropped
               ? g_strdup (_ ("Its part of the log is gone, so its next run is a full sync"))
               : g_strdup_printf (_ ("%s of log behind"), backlog);
  if (subscriber->dropped)
    return g_strdup_printf (_ ("Dropped, so its next run is a full sync · last heard at %s"), seen);
  if (journal->is_log)
    return g_strdup_printf (_ ("%s of log behind · last heard at %s"), backlog, seen);
  if (subscriber->backlog == 0)
    return g_strdup_printf (_ ("Up to date · last heard at %s"), seen);
  return g_strdup_printf (_ ("Backlog %s · lag %s · last heard at %s"), backlog, lag, seen);
}

static void
add_row (MrJournalGroup *self)
{
  GtkWidget *row = adw_action_row_new ();
  GtkWidget *button = button_new (_ ("Unsubscribe…"));

  g_object_set_data (G_OBJECT (row), "button", button);
  adw_action_row_add_suffix (ADW_ACTION_ROW (row), button);
  adw_preferences_group_add (ADW_PREFERENCES_GROUP (self), row);
  g_ptr_array_add (self->rows, row);
}

static void
show_subscriber (AdwActionRow *row, const MrJournal *journal, const MrSubscriber *subscriber)
{
  g_autofree char *title = g_markup_escape_text (subscriber->label, -1);
  g_autofree char *state = describe_subscriber (journal, subscriber);
  g_autofree char *subtitle = g_markup_escape_text (state, -1);

  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (row), title);
  adw_action_row_set_subtitle (row, subtitle);
  aim_button (g_object_get_data (G_OBJECT (row), "button"), journal, subscriber);
}

/* Returns: markup. */
static char *
describe_size (const MrJournal *journal)
{
  g_autofree char *entries = journal->is_log ? g_format_size ((guint64) journal->entries)
                                             : mr_count_describe (journal->entries);
  g_autofree char *bound = mr_count_describe (journal->bound);
  g_autofree char *waiting = mr_count_describe (journal->waiting);

  if (journal->is_outbox)
    return g_markup_printf_escaped (ngettext ("%s message to publish, of at most %s",
                                              "%s messages to publish, of at most %s",
                                              (gulong) journal->entries),
                                    entries, bound);
  if (journal->is_queue)
    return g_markup_printf_escaped (_ ("%s waiting in the source · %s kept in the target"), waiting,
                                    entries);
  if (journal->is_unrecorded)
    return g_markup_printf_escaped (
        _ ("Its readers still need %s, which the server purges by its own rules"), entries);
  if (journal->is_log)
    return g_markup_printf_escaped (_ ("The slot %s makes the server keep %s of its log"),
                                    journal->table, entries);
  return g_markup_printf_escaped (
      ngettext ("%s entry of at most %s", "%s entries of at most %s", (gulong) journal->entries),
      entries, bound);
}

void
mr_journal_group_show (MrJournalGroup *self, const MrJournal *journal)
{
  AdwPreferencesGroup *group = ADW_PREFERENCES_GROUP (self);
  g_autofree char *title =
      journal->is_log
          ? g_markup_printf_escaped (_ ("Log of %s"), journal->connection)
          : g_markup_printf_escaped (journal->is_outbox ? _ ("Outbox of %s.%s") : "%s.%s",
                                     journal->connection, journal->table);
  g_autofree char *size = describe_size (journal);
  const char *removal = journal->is_log ? _ ("Remove Slot…") : _ ("Remove Journal…");

  adw_preferences_group_set_title (group, title);
  adw_preferences_group_set_description (group, size);
  if (!g_str_equal (gtk_button_get_label (GTK_BUTTON (self->remove)), removal))
    gtk_button_set_label (GTK_BUTTON (self->remove), removal);
  aim_button (self->remove, journal, NULL);
  gtk_widget_set_visible (self->limit,
                          !journal->is_log && !journal->is_queue && !journal->is_outbox);
  gtk_actionable_set_action_target (GTK_ACTIONABLE (self->limit), "(sx)", journal->connection,
                                    journal->bound);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (self->limit), "journals.limit");
  while (self->rows->len > journal->subscribers->len)
    adw_preferences_group_remove (group, g_ptr_array_steal_index (self->rows, self->rows->len - 1));
  while (self->rows->len < journal->subscribers->len)
    add_row (self);
  for (guint i = 0; i < self->rows->len; i++)
    show_subscriber (self->rows->pdata[i], journal, journal->subscribers->pdata[i]);
}

static void
mr_journal_group_finalize (GObject *object)
{
  g_ptr_array_unref (MR_JOURNAL_GROUP (object)->rows);
  G_OBJECT_CLASS (mr_journal_group_parent_class)->finalize (object);
}

static void
mr_journal_group_class_init (MrJournalGroupClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mr_journal_group_finalize;
}

static void
mr_journal_group_init (MrJournalGroup *self)
{
  GtkWidget *buttons = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);

  self->rows = g_ptr_array_new ();
  self->limit = button_new (_ ("Limit…"));
  self->remove = button_new (_ ("Remove Journal…"));
  gtk_box_append (GTK_BOX (buttons), self->limit);
  gtk_box_append (GTK_BOX (buttons), self->remove);
  adw_preferences_group_set_header_suffix (ADW_PREFERENCES_GROUP (self), buttons);
}
