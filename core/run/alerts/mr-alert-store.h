/* For which rows each condition is true, and the deliveries that this has caused: a SQLite file in
 * the state folder. Both change in one durable commit. For one thread at a time. */
#pragma once

#include "run/alerts/mr-condition.h"

#define MR_ALERT_STORE_MAX_PENDING 100000
#define MR_ALERT_STORE_KEPT_DELIVERED 10000

/* It owns its members. Moments are microseconds since 1970. */
typedef struct
{
  gint64 number;
  char *id;
  char *action;
  char *condition; /* (nullable) */
  char *event;
  GVariant *row;
  gint64 time;
  gint64 attempts;
  gint64 next;
  gint64 delivered; /* or 0 */
  char *error;      /* (nullable): of its last attempt */
} MrDelivery;

typedef struct _MrAlertStore MrAlertStore;

/* @state is from mr_state_folder_dup(). All calls are about @context, which may be NULL. */
MrAlertStore *mr_alert_store_open (const char *state, const char *context, GError **error);
void mr_alert_store_free (MrAlertStore *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrAlertStore, mr_alert_store_free)

/* Waits until no other store, in any process, holds @name. It holds it until it is freed. */
gboolean mr_alert_store_hold (MrAlertStore *self, MrObjectKind kind, const char *name,
                              GCancellable *cancellable, GError **error);

/* Notes that @condition is true for just @findings, and queues its actions for the difference. Adds
 * a row to @raised or @cleared for each. A row whose `mapping` is among @unknown (nullable) stays.
 */
gboolean mr_alert_store_record (MrAlertStore *self, const MrProject *project,
                                const MrObject *condition, const GPtrArray *findings,
                                const char *const *unknown, GPtrArray *raised, GPtrArray *cleared,
                                GError **error);
/* Queues a call by hand. */
gboolean mr_alert_store_add (MrAlertStore *self, const char *action, GVariant *row,
                             gint64 *out_number, GError **error);

/* Each returns (transfer full) an array of MrDelivery. */

/* The newest @limit (0: all), or only those that are @pending. */
GPtrArray *mr_alert_store_list (MrAlertStore *self, gboolean pending, guint limit, GError **error);
/* At most @limit of @action: first those that are pending, and the newest first. */
GPtrArray *mr_alert_store_list_for (MrAlertStore *self, const char *action, guint limit,
                                    GError **error);
/* The first for each action that is due at @moment. */
GPtrArray *mr_alert_store_list_due (MrAlertStore *self, gint64 moment, GError **error);
/* Just the next of @action after number @after that is due at @moment, if there is one. None is due
 * before the earlier ones about its row are delivered. */
GPtrArray *mr_alert_store_get_due (MrAlertStore *self, const char *action, gint64 after,
                                   gint64 moment, GError **error);
GPtrArray *mr_alert_store_get (MrAlertStore *self, gint64 number, GError **error);

/* Counts an attempt. After a @failure (nullable), the next is due at @next. */
gboolean mr_alert_store_note (MrAlertStore *self, gint64 number, const char *failure, gint64 next,
                              GError **error);
/* Nothing for @action is due before @next. */
gboolean mr_alert_store_defer (MrAlertStore *self, const char *action, gint64 next, GError **error);
/* Gives up a pending delivery. */
gboolean mr_alert_store_drop (MrAlertStore *self, gint64 number, GError **error);

/* Returns: (transfer full): what tells this store from all others. */
char *mr_alert_store_dup_id (MrAlertStore *self, GError **error);
/* Returns: (transfer full): the rows that @condition is true for, and its pending deliveries. */
GBytes *mr_alert_store_export (MrAlertStore *self, const char *condition, GError **error);
/* Takes those from another store. What is pending here stays, with the rows that it is about. */
gboolean mr_alert_store_import (MrAlertStore *self, const char *condition, GBytes *state,
                                GError **error);
