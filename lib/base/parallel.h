/* Running numbered jobs on several threads: spkv_job_run. */
#ifndef SPKV_BASE_PARALLEL_H
#define SPKV_BASE_PARALLEL_H

enum { MAX_THREADS = 64 };

#endif
