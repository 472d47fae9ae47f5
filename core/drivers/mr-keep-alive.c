#include "drivers/mr-keep-alive.h"

#include "drivers/mr-location.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#define PROBES 3

/* These fail harmlessly on a Unix socket. */
void
mr_keep_alive (int socket)
{
  setsockopt (socket, SOL_SOCKET, SO_KEEPALIVE, &(int){ 1 }, sizeof (int));
  setsockopt (socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){ MR_KEEPALIVE_SECONDS }, sizeof (int));
  setsockopt (socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){ MR_KEEPALIVE_SECONDS / PROBES },
              sizeof (int));
  setsockopt (socket, IPPROTO_TCP, TCP_KEEPCNT, &(int){ PROBES }, sizeof (int));
}
