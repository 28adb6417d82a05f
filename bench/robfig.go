// The race's peer: robfig/cron, which keeps no record.
// Arguments: the sink's URL, the number of schedules, their schedule, the first and the last second.
package main

import (
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

func number(position int) int64 {
	value, err := strconv.ParseInt(os.Args[position], 10, 64)
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	sink, schedules, first, last := os.Args[1], number(2), number(4), number(5)
	const connections = 64
	client := http.Client{Transport: &http.Transport{
		MaxConnsPerHost: connections, MaxIdleConnsPerHost: connections}}
	scheduler := cron.New(cron.WithSeconds(), cron.WithLocation(time.UTC))
	for flow := int64(0); flow < schedules; flow++ {
		prefix := sink + "/run?flow=" + strconv.FormatInt(flow, 10) + "&tick="
		_, err := scheduler.AddFunc(os.Args[3], func() {
			// A job is not told its tick, so this flatters one that starts over a second late.
			tick := strconv.FormatInt(time.Now().Unix(), 10)
			if reply, err := client.Post(prefix+tick, "application/json", strings.NewReader("{}")); err == nil {
				reply.Body.Close()
			}
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	time.Sleep(time.Until(time.Unix(first, 0).Add(-900 * time.Millisecond)))
	scheduler.Start()
	time.Sleep(time.Until(time.Unix(last, 0).Add(900 * time.Millisecond)))
	scheduler.Stop()
	time.Sleep(time.Hour)
}
