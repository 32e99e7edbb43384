import { decode } from "@msgpack/msgpack";
import { useQuery } from "@tanstack/react-query";
import { http } from "../../api/client";
import type { Finger, PictureStream } from "../../live/messages";
import type { Still } from "../../live/pictures";

type Track<T> = (T & { time_s: number })[];

/** A replay, as docs/results.md describes it. */
export interface Recording {
  about: Record<string, string>;
  duration_s: number;
  pictures: Partial<Record<PictureStream, Track<Still>>>;
  fingers: Track<Finger>[];
  decisions: Track<{ phase: string; depth_mm: number | null }>;
  forces: Track<{ total_n: number; sideways_n: number }>;
}

/** The last entry at or before a time, or else the first. */
export const at = <T>(track: Track<T>, timeS: number) =>
  track.findLast((entry) => entry.time_s <= timeS) ?? track[0];

export function useRecording(url: string | undefined, pictures = true) {
  return useQuery({
    queryKey: ["replay", url, pictures],
    enabled: !!url,
    async queryFn({ signal }) {
      // The three replay routes answer alike, so the type of one serves for all.
      const route = url as "/api/trials/{trial_id}/replay";
      const params = { path: { trial_id: "" }, query: pictures ? {} : { pictures } };
      const { data } = await http.GET(route, { params, parseAs: "arrayBuffer", signal });
      return decode(data!) as Recording;
    },
    staleTime: "static", // a recording never changes
    gcTime: 0,
    structuralSharing: false,
  });
}
