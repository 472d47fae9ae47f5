/* Takes events to where the OPENLINEAGE_* variables say, in order, on a thread of its own. */
#pragma once

#include <glib.h>

typedef struct _MrCourier MrCourier;

/* Returns: (nullable): NULL if no events are wanted. */
MrCourier *mr_courier_new (void);
/* Takes @json, and never blocks. What cannot be delivered is dropped. */
void mr_courier_send (MrCourier *self, char *json);
/* Returns: (transfer full) (nullable): why events are being dropped, once for each outage. */
char *mr_courier_take_fault (MrCourier *self);
/* Waits a few seconds at most for what is on its way, and frees @self.
 * Returns: as mr_courier_take_fault(). */
char *mr_courier_finish (MrCourier *self);
