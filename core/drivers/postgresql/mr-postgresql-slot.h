/* The one replication slot of a database, and the record of those who share it.
 *
 * The slot never moves past the slowest subscriber. Each has its row there:
 *   applied  the position that its target is known to have
 *   reached  the place in the log up to which nothing more is for it */
#pragma once

#include "drivers/postgresql/mr-postgresql-publication.h"

/* The key of the advisory lock of whoever uses the slot itself, which admits only one. */
#define MR_POSTGRESQL_SLOT_LOCK "1297239111, 1"

/* Ends a query in which min(reached) is how far the slot may move, if it is free. */
#define MR_POSTGRESQL_SLOWEST                                                                      \
  " FROM (SELECT slot_name, confirmed_flush_lsn FROM pg_replication_slots"                         \
  "  WHERE slot_name = " MR_POSTGRESQL_SLOT " AND wal_status <> 'lost' AND NOT active) slot"       \
  " JOIN " MR_POSTGRESQL_SUBSCRIBERS " ON reached >= confirmed_flush_lsn GROUP BY slot_name"

/* Moves the slot as far as its subscribers allow, unless someone is using it. */
#define MR_POSTGRESQL_ADVANCE_SLOT                                                                 \
  "SELECT CASE WHEN pg_try_advisory_xact_lock(" MR_POSTGRESQL_SLOT_LOCK ") THEN ("                 \
  " SELECT pg_replication_slot_advance(slot_name, min(reached))::text" MR_POSTGRESQL_SLOWEST       \
  ") END"

gboolean mr_postgresql_has_slot (MrSession *session, gboolean *out_has, GError **error);
gboolean mr_postgresql_create_slot (MrSession *session, const MrLogRequest *request,
                                    GError **error);

/* Publishes the tables of @request, and has the log kept for it from *@out_lsn on. When it returns,
 * every transaction that wrote them before that has ended. */
gboolean mr_postgresql_subscribe (MrSession *session, const MrLogRequest *request, guint64 *out_lsn,
                                  GError **error);

GPtrArray *mr_postgresql_list_subscriptions (MrSession *session, GError **error);
gboolean mr_postgresql_unsubscribe (MrSession *session, const char *subscriber, GError **error);
