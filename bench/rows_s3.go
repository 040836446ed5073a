//go:build bench

package main

import "github.com/bale/bale/interop/oracle"

const (
	// rcloneFlags give rclone as many requests at once as bale has, and spare it all that it can do without.
	rcloneFlags = ` -q --transfers 64 --checkers 64 --no-check-dest --s3-no-check-bucket --s3-no-head --s3-no-head-object --use-server-modtime --inplace`
	fillBucket  = `rclone copy "$IN" s3:bench/text` + rcloneFlags
	// dropResults clears what the last run has left, receipts too.
	dropResults = `rm -rf "$OUT.in"; rclone delete -q s3:bench --exclude '/text/*.log'`
	downAndUp   = `IN=$OUT.in; rclone copy s3:bench/text "$IN"` + rcloneFlags + `; ` +
		catInput + ` | zstd -q -T2 | rclone rcat s3:bench/out/all.zst` + rcloneFlags
)

var _ = register(row{
	name: "S3, text to zstd",
	data: []dataset{text},
	setup: func(s *session) error {
		if err := withS3(s); err != nil {
			return err
		}
		return s.run(fillBucket)
	},
	before: dropResults,
	bale:   `bale compact s3://bench/text --output "s3://bench/out/$RANDOM" --codec zstd`,
	peers:  []peer{{name: "rclone and zstd", before: dropResults, run: downAndUp}},
	got:    `rclone cat s3:bench/out | zstd -dc`, want: catInput,
	faster: 2,
}, row{
	name:   "S3, text to zstd, in place",
	data:   []dataset{text},
	setup:  withS3,
	before: dropResults + `; ` + fillBucket,
	bale:   `bale compact s3://bench/text --min-age 0 --keep 0 --codec zstd`,
	peers: []peer{{
		name: "rclone and zstd", before: dropResults + `; ` + fillBucket,
		run: downAndUp + `; rclone delete -q --checkers 64 s3:bench/text`,
	}},
	got: `rclone cat s3:bench/text | zstd -dc`, want: catInput,
	faster: 2,
})

// withS3 is a setup that starts a server with the unversioned bucket "bench", and puts rclone on PATH.
func withS3(s *session) error { return startS3(s, false) }

func startS3(s *session, versioned bool) error {
	server, err := oracle.StartS3()
	if err != nil {
		return err
	}
	s.onClose(func() { _ = server.Stop() })
	tools, err := oracle.S3Tools()
	if err != nil {
		return err
	}
	s.setAll(append(server.Env(), "PATH="+s.vars["PATH"]+":"+tools))
	return server.MakeBucket(s.ctx, "bench", versioned)
}
