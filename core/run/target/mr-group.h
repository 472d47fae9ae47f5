/* What a target database records of a load group that follows changes: the tables mr_group and
 * mr_position. All calls are made within its transaction. */
#pragma once

#include "run/load/mr-sessions.h"

typedef struct
{
  char *id;
  char *subscriber;   /* the UUID under which sources know it */
  char *design;       /* a hash of the plan that its state was built for */
  GStrv claims;       /* of its targets */
  GStrv connections;  /* of the sources that it subscribes to */
  char *teardown;     /* statements that remove its state */
  char *unwatch;      /* those that end the watch on its targets */
  gboolean disturbed; /* someone else has changed a target since its last cycle */
  /* (nullable): where DDL commits, @design is empty until the full sync settles it to this. */
  char *due_design;
} MrGroup;

void mr_group_free (MrGroup *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrGroup, mr_group_free)

gboolean mr_group_create_tables (MrSession *session, GError **error);
/* Returns: (transfer full): the MrGroup with @id, or with NULL every one. */
GPtrArray *mr_group_list (MrSession *session, const char *id, GError **error);
/* Every one likewise, and none where there is no such table. */
GPtrArray *mr_group_list_any (MrSession *session, GError **error);
/* Sets @out_group (may be NULL) to the group @id, if there is one. Returns: (transfer full): a
 * feed's name -> its position. */
GHashTable *mr_group_find (MrSession *session, const char *id, MrGroup **out_group, GError **error);
/* Returns: (transfer full): each MrGroup that keeps state for a target of @plan. */
GPtrArray *mr_group_list_for (MrSession *session, const MrPlan *plan, GError **error);
/* The same, having removed their state, their positions and their records. @rebuilding says that
 * @plan is about to take their place. */
GPtrArray *mr_group_drop_for (MrSession *session, const MrPlan *plan, gboolean rebuilding,
                              GError **error);
/* Returns: (transfer full): the subscriber of @plan, as recorded in @groups, which may be NULL. */
char *mr_group_dup_subscriber (const GPtrArray *groups, const MrPlan *plan);
/* Returns: (transfer full): the connections in which @plan subscribes. */
GStrv mr_group_list_connections (const MrPlan *plan);
/* Returns: (transfer full): the record of a group that is about to be built for @plan. */
MrGroup *mr_group_add (MrSession *session, const MrPlan *plan, const char *subscriber,
                       const char *design, GError **error);
/* Says that a batch has loaded @target, which calls for a full sync of any group that follows it.
 */
gboolean mr_group_disturb (const MrTarget *target, MrSession *session, GError **error);
gboolean mr_group_set_disturbed (const MrGroup *self, MrSession *session, gboolean disturbed,
                                 GError **error);
/* Tells the database, where it can know, that what this session writes disturbs neither the group
 * @id (nullable) nor those that share a target of @plan by scope… */
gboolean mr_group_exempt (const char *id, const MrPlan *plan, MrSession *session, GError **error);
/* …and elsewhere, that all changes to its targets so far were its own. */
gboolean mr_group_settle (const MrGroup *self, MrSession *session, GError **error);

/* Returns: (transfer full): the group's id, the feed and the position, for all groups. */
MrBatch *mr_group_list_positions (MrSession *session, GError **error);
gboolean mr_group_set_position (const MrGroup *self, MrSessions *sessions, MrSession *session,
                                const char *feed, const char *position, GError **error);

/* Returns: (transfer full): a hash of all that the state of @plan depends on. It connects to
 * nothing. */
char *mr_group_hash_design (const MrPlan *plan, MrSessions *sessions);
