/* Running the steps of capture modules that write to a source: installing, subscribing and
 * acknowledging. Each source is written in a short transaction of its own. */
#pragma once

#include "run/load/mr-sessions.h"

/* Where a feed stands. */
typedef struct
{
  char *from;         /* (nullable): the position that the target has stored */
  char *to;           /* (nullable): the one that this cycle reaches */
  char *acknowledged; /* (nullable): the last that the source was told of */
} MrFeedPosition;

/* Parts a subscriber's label: its mapping or load group, and its target's connection. */
#define MR_LABEL_ARROW " → "

/* Returns: (transfer full): what people call the subscriber that @plan is. */
char *mr_capture_dup_label (const MrPlan *plan);
/* Binds :mr_subscriber and :mr_label. */
void mr_capture_bind_subscriber (MrSessions *sessions, const MrPlan *plan, const char *subscriber);
/* Binds :mr_from and :mr_to. */
void mr_capture_bind (MrSessions *sessions, const MrFeedPosition *position);
/* Binds :mr_mark: the stored position as a value of the stamp of @feed, or NULL if it is none. */
void mr_capture_bind_mark (MrSessions *sessions, const MrFeed *feed,
                           const MrFeedPosition *position);
/* Whether the parameter that @step is given by, if any, lets it run. */
gboolean mr_capture_is_given (const MrSessions *sessions, const MrStep *step);
/* Returns: (transfer full) (nullable): the first value that the query of @step gives in @session,
 * as text; "" for NULL. Without a row, NULL and no error. */
char *mr_capture_ask (const MrStep *step, MrSession *session, GError **error);

/* Whether reading the changes of @feed takes only as long as they are many. */
gboolean mr_capture_is_brief (const MrFeed *feed);
/* Whether the feeds of @place need not be read while its driver's mark stays the same. */
gboolean mr_capture_can_skip (const MrPlan *plan, const MrPlace *place);

/* Whether only asking again and again can tell of changes to @feed, and that is cheap. */
gboolean mr_capture_is_polled (const MrFeed *feed);

typedef gboolean (*MrSourceWork) (MrSession *session, gconstpointer data, GError **error);

/* Does @work in a transaction of its own. On a server, writers queue behind whoever waits for a
 * lock, so @work should give up soon: it is tried again, after pauses, for as long as one would
 * wait for a lock. */
gboolean mr_capture_transact (MrSession *session, MrSourceWork work, gconstpointer data,
                              GError **error);

/* Within a transaction of @session, which can write the source: installs the capture of @feed if a
 * check says so, and subscribes to it. */
gboolean mr_capture_subscribe (const MrFeed *feed, MrSessions *sessions, MrSession *session,
                               GError **error);
/* The same for each feed outside the target's database. @versions (nullable) are by place. Where it
 * is certain that nobody else changed a schema since them, they move on past what this installs. */
gboolean mr_capture_subscribe_all (const MrPlan *plan, MrSessions *sessions, MrVersions *versions,
                                   GError **error);
/* The same, outside any transaction, for each feed whose table @plan does not load itself. */
gboolean mr_capture_start (const MrPlan *plan, MrSessions *sessions, GError **error);

/* Asks the sources to tell their sessions of changes. Where that fails, only time finds those.
 * Returns: whether any source was asked. */
gboolean mr_capture_listen (const MrPlan *plan, MrSessions *sessions);

/* Runs the steps that come before each snapshot. */
gboolean mr_capture_prepare (const MrPlan *plan, MrSessions *sessions, GError **error);

/* Tells each source of the positions, by feed, that it has not yet heard of. It waits for a
 * source's own writers for at most @patience microseconds, or as usual with 0. */
gboolean mr_capture_acknowledge (const MrPlan *plan, MrSessions *sessions,
                                 MrFeedPosition *positions, gint64 patience, GError **error);
