/* A copy of each condition's state, in the table mr_alert of a server that holds leases, from which
 * an agent on another machine carries on. Alerts are most needed while a server is down, so nothing
 * here fails: the store then goes on by itself. Calls block. */
#pragma once

#include "run/alerts/mr-alerts.h"

typedef struct _MrAlertCopy MrAlertCopy;

/* Borrows @condition. Returns: (nullable): NULL if it has no copy, or that is out of reach. */
MrAlertCopy *mr_alert_copy_open (const MrAlerts *alerts, const MrObject *condition);
void mr_alert_copy_free (MrAlertCopy *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrAlertCopy, mr_alert_copy_free)

/* If another store wrote the copy, this one takes its state over. */
void mr_alert_copy_take_over (MrAlertCopy *self);
/* Brings the copy up to date, unless it is another store's that was not taken over. */
void mr_alert_copy_update (MrAlertCopy *self);
