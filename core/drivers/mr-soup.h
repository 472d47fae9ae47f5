/* libsoup, loaded when first needed. Linked, it and its own libraries would add to the start-up
 * time and memory of every command and worker. */
#pragma once

#include "base/mr-error.h"

#include <libsoup/soup.h>

#define MR_SOUP_FUNCTIONS(F)                                                                       \
  F (date_time_new_from_http_string)                                                               \
  F (message_get_response_headers)                                                                 \
  F (message_headers_get_list)                                                                     \
  F (message_get_request_headers)                                                                  \
  F (message_get_status)                                                                           \
  F (message_headers_get_content_length)                                                           \
  F (message_headers_get_one)                                                                      \
  F (message_headers_replace)                                                                      \
  F (message_body_set_accumulate)                                                                  \
  F (message_new_from_uri)                                                                         \
  F (message_set_flags)                                                                            \
  F (message_set_request_body_from_bytes)                                                          \
  F (header_parse_quality_list)                                                                    \
  F (message_body_append_bytes)                                                                    \
  F (message_body_complete)                                                                        \
  F (message_body_flatten)                                                                         \
  F (message_headers_set_encoding)                                                                 \
  F (server_accept_iostream)                                                                       \
  F (server_add_handler)                                                                           \
  F (server_disconnect)                                                                            \
  F (server_listen_socket)                                                                         \
  F (server_message_get_method)                                                                    \
  F (server_message_get_request_body)                                                              \
  F (server_message_get_request_headers)                                                           \
  F (server_message_get_response_headers)                                                          \
  F (server_message_get_status)                                                                    \
  F (server_message_get_http_version)                                                              \
  F (server_message_get_remote_address)                                                            \
  F (server_message_get_response_body)                                                             \
  F (server_message_get_uri)                                                                       \
  F (server_message_pause)                                                                         \
  F (server_message_unpause)                                                                       \
  F (server_message_set_response)                                                                  \
  F (server_message_set_status)                                                                    \
  F (server_new)                                                                                   \
  F (session_new_with_options)                                                                     \
  F (session_send)

#define MR_SOUP_MEMBER(name) __typeof__ (soup_##name) *(name);

typedef struct
{
  MR_SOUP_FUNCTIONS (MR_SOUP_MEMBER)
} MrSoup;

/* Returns: (transfer none). Once it has succeeded, it always does. */
const MrSoup *mr_soup_get (GError **error);
