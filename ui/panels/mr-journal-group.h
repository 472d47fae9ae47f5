/* One journal and its subscribers. Its buttons activate journals.stop, with the connection, table,
 * subscriber and label; the last two are empty to remove the journal. */
#pragma once

#include "common/mr-ui.h"
#include "run/capture/mr-journals.h"

#define MR_TYPE_JOURNAL_GROUP (mr_journal_group_get_type ())
G_DECLARE_FINAL_TYPE (MrJournalGroup, mr_journal_group, MR, JOURNAL_GROUP, AdwPreferencesGroup)

void mr_journal_group_show (MrJournalGroup *self, const MrJournal *journal);
