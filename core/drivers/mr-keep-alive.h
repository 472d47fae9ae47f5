#pragma once

/* Has the kernel probe a silent connection, as MR_KEEPALIVE_SECONDS says. */
void mr_keep_alive (int socket);
