import dayjs from "dayjs";

/** In the local time zone. */
export function localTime(time: string | null, format = "YYYY-MM-DD HH:mm"): string {
  return time ? dayjs(time).format(format) : "time unknown";
}
