/*
 * The opener process: the only code that runs with privilege once the agent has started.
 *
 * It first sends an int: 0 when it has confined itself, or a negative errno. It answers each order
 * with two messages. The first is one byte, and carries the descriptors that opened. The second has
 * an int for each event or file, negative if that failed, and is sent when the opener has closed
 * its own copies, so that a close by the agent is always the last.
 */
#pragma once

/* Serves until the other end closes or sends something malformed. Returns the exit status. */
int opener_child_run(int socket, const char *config_path);
