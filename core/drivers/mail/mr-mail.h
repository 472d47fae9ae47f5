/* Mailboxes, as tables of messages, recipients and attachments. */
#pragma once

#include "drivers/mr-driver.h"

extern const MrDriver mr_mail_driver;
