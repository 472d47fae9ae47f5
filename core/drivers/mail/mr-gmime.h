/* GMime, loaded when first needed. Linked, it and its own libraries would add to the start-up time
 * of every command. */
#pragma once

#include "base/mr-error.h"

#include <gmime/gmime.h>

#define MR_GMIME_FUNCTIONS(F)                                                                      \
  F (g_mime_charset_iconv_name)                                                                    \
  F (g_mime_content_type_get_mime_type)                                                            \
  F (g_mime_content_type_is_type)                                                                  \
  F (g_mime_data_wrapper_write_to_stream)                                                          \
  F (g_mime_header_get_raw_value)                                                                  \
  F (g_mime_header_list_get_count)                                                                 \
  F (g_mime_header_list_get_header_at)                                                             \
  F (g_mime_header_set_raw_value)                                                                  \
  F (g_mime_init)                                                                                  \
  F (g_mime_message_get_addresses)                                                                 \
  F (g_mime_message_get_date)                                                                      \
  F (g_mime_message_get_message_id)                                                                \
  F (g_mime_message_get_mime_part)                                                                 \
  F (g_mime_message_get_subject)                                                                   \
  F (g_mime_multipart_get_count)                                                                   \
  F (g_mime_multipart_get_part)                                                                    \
  F (g_mime_multipart_get_type)                                                                    \
  F (g_mime_object_get_content_disposition_parameter)                                              \
  F (g_mime_object_get_content_type)                                                               \
  F (g_mime_object_get_content_type_parameter)                                                     \
  F (g_mime_object_get_disposition)                                                                \
  F (g_mime_object_get_header)                                                                     \
  F (g_mime_object_get_header_list)                                                                \
  F (g_mime_parser_construct_message)                                                              \
  F (g_mime_parser_new_with_stream)                                                                \
  F (g_mime_parser_options_new)                                                                    \
  F (g_mime_parser_options_set_fallback_charsets)                                                  \
  F (g_mime_parser_set_persist_stream)                                                             \
  F (g_mime_part_get_content)                                                                      \
  F (g_mime_part_get_type)                                                                         \
  F (g_mime_references_free)                                                                       \
  F (g_mime_references_get_message_id)                                                             \
  F (g_mime_references_length)                                                                     \
  F (g_mime_references_parse)                                                                      \
  F (g_mime_stream_mem_get_byte_array)                                                             \
  F (g_mime_stream_mem_new)                                                                        \
  F (g_mime_stream_mem_new_with_byte_array)                                                        \
  F (g_mime_stream_mem_set_owner)                                                                  \
  F (internet_address_get_name)                                                                    \
  F (internet_address_group_get_members)                                                           \
  F (internet_address_group_get_type)                                                              \
  F (internet_address_list_get_address)                                                            \
  F (internet_address_list_length)                                                                 \
  F (internet_address_mailbox_get_addr)

#define MR_GMIME_MEMBER(name) __typeof__ (name) *(name);

typedef struct
{
  MR_GMIME_FUNCTIONS (MR_GMIME_MEMBER)
  GMimeParserOptions *options;
} MrGmime;

/* Returns: (transfer none). Once it has succeeded, it always does. */
const MrGmime *mr_gmime_get (GError **error);
