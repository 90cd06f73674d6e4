/* The agent's PCP domain number. pmdaproc.sh reads this file too, and wants exactly one #define. */
#define PERFEVENT 127
